// Colours that hold on both the light and the dark surface.

const EARLY_TO_LATE = [
  "#5566c9",
  "#3b8fd0",
  "#26a6a6",
  "#5db073",
  "#c2ad3c",
  "#e8913d",
  "#e0645c",
  "#bf5aa0",
];
const TIMELESS = "#8592a6";
const DISTINCT = [
  "#3b82d6",
  "#e8833a",
  "#2fa88c",
  "#d9577d",
  "#8c6bd1",
  "#b5a02c",
  "#38aed1",
  "#a5715a",
  "#74a83c",
  "#cf6fc9",
  "#7d8aa0",
  "#d64545",
];

export const MOST_SERIES = DISTINCT.length;

/** A topic's colour says when it peaks: 0 is the earliest topic, 1 the latest, and null one with no peak. */
export function timeColor(fraction) {
  if (fraction === null) return TIMELESS;
  const place = fraction * (EARLY_TO_LATE.length - 1);
  const index = Math.min(Math.floor(place), EARLY_TO_LATE.length - 2);
  return blend(EARLY_TO_LATE[index], EARLY_TO_LATE[index + 1], place - index);
}

export function distinctColor(index) {
  return DISTINCT[index % DISTINCT.length];
}

export function blend(from, to, amount) {
  const target = channels(to);
  const mixed = channels(from).map((value, index) => Math.round(value + amount * (target[index] - value)));
  return `#${mixed.map((value) => value.toString(16).padStart(2, "0")).join("")}`;
}

export function faded(color, opacity) {
  return `rgba(${channels(color).join(",")},${opacity})`;
}

function channels(color) {
  return [1, 3, 5].map((start) => parseInt(color.slice(start, start + 2), 16));
}
