// Turns the API's flat curve rows into periods and a series for each topic or group.

export function curvesOf(rows, axis) {
  const periods = new Map();
  const series = new Map();
  for (const row of rows) {
    if (!periods.has(row.time)) {
      const [start, end] = [axis.position(row.time), axis.position(row.time_end)];
      const { time, time_end } = row;
      periods.set(time, { index: periods.size, time, time_end, start, end, middle: (start + end) / 2 });
    }
    if (row.topic_id === null) continue;
    const key = `${row.topic_id} ${row.group}`;
    if (!series.has(key)) series.set(key, { topic_id: row.topic_id, group: row.group, rows: [] });
    series.get(key).rows[periods.get(row.time).index] = row;
  }
  return { periods: [...periods.values()], series: [...series.values()] };
}

/** Where there are no documents an estimate is only its prior, and no chart draws it. */
export function hasData(row) {
  return row.support ? row.support === "data" : row.n_documents > 0;
}

/** The rows from the first period with data to the last. */
export function trimmed(rows) {
  const [first, last] = [rows.find(hasData), rows.findLast(hasData)];
  const times = [...new Set(rows.map((row) => row.time))];
  const kept = new Set(times.slice(times.indexOf(first?.time), times.indexOf(last?.time) + 1));
  return rows.filter((row) => kept.has(row.time));
}

/** One of a series' values in each period, or null where it has no data. */
export function column(series, name) {
  return series.rows.map((row) => (hasData(row) ? row[name] : null));
}

/** The indices of each unbroken run of values that are not null. */
export function runs(values) {
  const found = [];
  values.forEach((value, index) => {
    if (value === null) return;
    if (found.at(-1)?.at(-1) === index - 1) found.at(-1).push(index);
    else found.push([index]);
  });
  return found;
}

/** About how many documents' worth a series holds. */
export function contribution(series) {
  return series.rows.reduce((sum, row) => sum + row.share * row.n_documents, 0);
}

export function largest(values) {
  return values.reduce((most, value) => Math.max(most, value ?? 0), 0);
}

/** How much a share stands out: it must be both large and many times what is usual. */
export function prominence(share, usual) {
  return share * Math.log(Math.max(1, share / Math.max(usual, 1e-3))) ** 2;
}

/** The index of the period in which a series is highest. */
export function highestPeriod(series) {
  const shares = column(series, "share");
  return shares.indexOf(largest(shares));
}
