// A corpus's time axis. A "time" is as the API spells it. A "position" is a number to draw with:
// the plain value on a numeric axis, and otherwise milliseconds on the corpus's own wall clock.

const SECOND = 1000;
const DAY = 86_400 * SECOND;
const YEAR = 365 * DAY;
const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

export function axisOf(timeRange, timezone) {
  if (typeof timeRange?.first === "number") return new NumericAxis();
  return new CalendarAxis(timeRange, timezone);
}

class NumericAxis {
  numeric = true;
  position = Number;
  plotted = Number;
  unplotted = Number;
  spell = (position) => String(Number(position.toPrecision(12)));
  moment = (time) => Number(time).toLocaleString("en", { maximumSignificantDigits: 7, useGrouping: false });
  range = (first, last) =>
    first === last ? this.moment(first) : `${this.moment(first)} – ${this.moment(last)}`;
  period = this.range;
  stretch = this.range;

  /** The inclusive `to` for an exclusive end. */
  lastOf(end) {
    return Number(end) - 1e-12 * Math.max(1, Math.abs(end));
  }
}

class CalendarAxis {
  numeric = false;

  constructor(timeRange, timezone) {
    this.span = timeRange?.first ? Date.parse(timeRange.last) - Date.parse(timeRange.first) : 0;
    this.finest = { year: YEAR, month: 28 * DAY, day: DAY }[timeRange?.resolution] ?? SECOND;
    this.offsetAt = offsetsOf(timezone ?? "UTC");
  }

  position(time) {
    const instant = Date.parse(time);
    return instant + this.offsetAt(instant);
  }

  /** Plotly reads numbers in the browser's own time zone, but text as it stands. */
  plotted(position) {
    return new Date(position).toISOString().slice(0, -1);
  }

  unplotted(text) {
    return Date.parse(`${text.replace(" ", "T")}Z`);
  }

  /** A position as `from` or `to`, no more precise than suits a window of this width. */
  spell(position, width) {
    const length = { [YEAR]: 4, [28 * DAY]: 7, [DAY]: 10 }[this.#grain(width)] ?? 16;
    return this.plotted(position).slice(0, length);
  }

  /** The inclusive `to` for an exclusive end. */
  lastOf(end) {
    return new Date(Date.parse(end) - SECOND).toISOString().replace(".000", "");
  }

  /** An instant, no more precise than suits the corpus. */
  moment(time) {
    return words(this.position(time), this.#grain(this.span));
  }

  range(first, last) {
    const [from, to] = [this.moment(first), this.moment(last)];
    if (from === to) return from;
    const [day, clock] = to.split(", ");
    if (clock) return `${from} – ${from.startsWith(day) ? clock : to}`;
    // "6 – 12 Jun 2026": the month and year are said once.
    const [start, end] = [from.split(" "), to.split(" ")];
    const differing = start.findLastIndex((part, index) => part !== end[index]);
    return `${start.slice(0, differing + 1).join(" ")} – ${to}`;
  }

  /** A range with an exclusive end. */
  stretch(start, end) {
    return this.range(start, this.lastOf(end));
  }

  /** A calendar period, or a document's date, by its own name. */
  period(start, end) {
    const position = this.position(start);
    const length = this.position(end ?? start) - position;
    const first = words(position, length);
    if (length > 0 && length < 2 * SECOND) return first;
    if (length >= 10 * YEAR && length < 11 * YEAR && first.endsWith("0")) return `${first}s`;
    if (length >= 2 * YEAR) return `${first} – ${words(position + length - 1, YEAR)}`;
    if (length > 80 * DAY && length < YEAR) return `${first} – ${words(position + length - 1, length)}`;
    return length === 7 * DAY ? `Week of ${first}` : first;
  }

  #grain(width) {
    const grain = [
      [25 * YEAR, YEAR],
      [2 * YEAR, 28 * DAY],
      [8 * DAY, DAY],
    ].find(([least]) => width >= least);
    return Math.max(grain?.[1] ?? SECOND, this.finest);
  }
}

/** A function from an instant to the zone's offset. The service takes fixed offsets in spellings that Intl does not. */
function offsetsOf(timezone) {
  if (/^(UTC|GMT|Z)?([-+ ][\d:]+)?$/i.test(timezone)) return () => offsetIn(timezone.replace(" ", "+"));
  const zone = new Intl.DateTimeFormat("en", { timeZone: timezone, timeZoneName: "longOffset" });
  return (instant) => offsetIn(zone.format(instant));
}

function offsetIn(text) {
  const [, sign, hours = 0, minutes = 0, seconds = 0] =
    text.match(/([+−-])([01]?\d):?(\d\d)?:?(\d\d)?$/) ?? [];
  return (sign === "+" ? 1 : -1) * (3600 * hours + 60 * minutes + Number(seconds)) * SECOND;
}

function words(position, grain) {
  const date = new Date(position);
  const year = String(date.getUTCFullYear());
  if (grain >= YEAR) return year;
  const month = `${MONTHS[date.getUTCMonth()]} ${year}`;
  if (grain >= 28 * DAY) return month;
  const day = `${date.getUTCDate()} ${month}`;
  return grain >= DAY ? day : `${day}, ${date.toISOString().slice(11, 16)}`;
}
