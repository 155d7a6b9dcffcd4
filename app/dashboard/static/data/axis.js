// A corpus's time axis. A "time" is as the API spells it. A "position" is a number to draw with:
// the plain value on a numeric axis, and otherwise milliseconds on the corpus's own wall clock.

const SECOND = 1000;
const DAY = 86_400 * SECOND;
const YEAR = 365 * DAY;
const UNITS = { year: YEAR, month: 28 * DAY, day: DAY };
// From what length a stretch of time is told in what unit.
const GRAINS = [
  [25 * YEAR, YEAR],
  [2 * YEAR, 28 * DAY],
  [8 * DAY, DAY],
];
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
  peak = this.moment;

  /** The inclusive `to` for an exclusive end. */
  lastOf(end) {
    return Number(end) - 1e-12 * Math.max(1, Math.abs(end));
  }
}

class CalendarAxis {
  numeric = false;

  constructor(timeRange, timezone) {
    this.span = timeRange?.first ? Date.parse(timeRange.last) - Date.parse(timeRange.first) : 0;
    this.finest = UNITS[timeRange?.resolution] ?? SECOND;
    this.offsetAt = offsetsOf(timezone ?? "UTC");
  }

  position(time) {
    const instant = instantOf(time);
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
    return new Date(instantOf(end) - SECOND).toISOString().replace(".000", "");
  }

  /** An instant, no more precise than suits the corpus. */
  moment(time) {
    return words(this.position(time), this.#grain(this.span));
  }

  range(first, last) {
    return between(this.moment(first), this.moment(last));
  }

  /** A range with an exclusive end, as finely as its length and its ends call for. */
  stretch(start, end) {
    const [from, to] = [this.position(start), this.position(end)];
    const startsOne = (grain) => (position) => words(position, grain) !== words(position - 1, grain);
    const fits = ([least, grain]) => to - from >= least || [from, to].every(startsOne(grain));
    const grain = [...GRAINS, [3 * DAY, DAY]].find(fits)?.[1] ?? SECOND;
    return between(words(from, grain), words(Math.max(from, to - 1), grain));
  }

  /** The period of this interval that holds a time. */
  peak(time, interval) {
    const position = this.position(time);
    const date = new Date(position);
    const [year, month] = [date.getUTCFullYear(), date.getUTCMonth()];
    if (interval === "decade") return `${10 * Math.floor(year / 10)}s`;
    if (interval === "quarter")
      return `${MONTHS[month - (month % 3)]} – ${MONTHS[month - (month % 3) + 2]} ${year}`;
    if (interval === "week") return `week of ${words(position - ((date.getUTCDay() + 6) % 7) * DAY, DAY)}`;
    if (interval === "hour") return words(position - date.getUTCMinutes() * 60 * SECOND, SECOND);
    return words(position, UNITS[interval] ?? SECOND);
  }

  /** A calendar period, or a document's date, by its own name. */
  period(start, end) {
    const position = this.position(start);
    const length = this.position(end ?? start) - position;
    const first = words(position, length);
    if (length > 0 && length < 2 * SECOND) return first;
    if (length > 0 && !isCalendarPeriod(position, length)) return this.stretch(start, end);
    if (length >= 10 * YEAR && length < 11 * YEAR && first.endsWith("0")) return `${first}s`;
    if (length > 31 * DAY) return this.stretch(start, end);
    return length === 7 * DAY ? `Week of ${first}` : first;
  }

  #grain(width) {
    const grain = GRAINS.find(([least]) => width >= least);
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

/** JavaScript reads a year outside 0 to 9999 only if it has a sign and six digits. */
function instantOf(time) {
  const widened = (_, sign, year) => `${sign || "+"}${year.padStart(6, "0")}`;
  return Date.parse(time.replace(/^([-+]?)(\d+)(?=-\d\d-)/, widened));
}

/** Whether this is a minute, an hour, a day, a week or whole months, as opposed to any two times. */
function isCalendarPeriod(position, length) {
  const startsMonth = (each) => new Date(each).toISOString().includes("-01T00:00:00");
  return (
    [60 * SECOND, 3600 * SECOND, DAY, 7 * DAY].includes(length) ||
    [position, position + length].every(startsMonth)
  );
}

function between(from, to) {
  if (from === to) return from;
  const [day, clock] = to.split(", ");
  if (clock) return `${from} – ${from.startsWith(day) ? clock : to}`;
  // "6 – 12 Jun 2026": the month and year are said once.
  const [start, end] = [from.split(" "), to.split(" ")];
  const differing = start.findLastIndex((part, index) => part !== end[index]);
  return `${start.slice(0, differing + 1).join(" ")} – ${to}`;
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
