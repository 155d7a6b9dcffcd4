// Numbers as people read them.

const MISSING = "–";

// By number of digits. Making a format takes far longer than using one.
const formats = [];

export function number(value, digits = 0) {
  if (value === null || value === undefined) return MISSING;
  const options = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return (formats[digits] ??= new Intl.NumberFormat("en", options)).format(value);
}

export function count(value, noun, plural = `${noun}s`) {
  return `${number(value)} ${value === 1 ? noun : plural}`;
}

export function percent(share) {
  if (share === null || share === undefined) return MISSING;
  if (share > 0 && share < 0.0005) return "<0.1%";
  return `${number(100 * share, share < 0.0995 ? 1 : 0)}%`;
}

/** A difference between two shares, in percentage points. */
export function points(change) {
  return `${change < 0 ? "−" : "+"}${number(100 * Math.abs(change), Math.abs(change) < 0.001 ? 2 : 1)}`;
}

export function duration(seconds) {
  if (seconds < 90) return `${Math.max(1, Math.round(seconds))} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${number(seconds / 3600, 1)} h`;
}

export function shortened(text, length) {
  const characters = [...text];
  return characters.length > length
    ? `${characters
        .slice(0, length - 1)
        .join("")
        .trimEnd()}…`
    : text;
}
