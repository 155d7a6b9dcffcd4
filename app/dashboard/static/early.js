// Runs before the page's other modules have arrived: a model's first chart waits longest for the chart library.

import { loadPlotly } from "./charts/library.js";

// A chart that needs the library reports a failure.
if (location.hash.startsWith("#/models/")) loadPlotly().catch(() => {});
