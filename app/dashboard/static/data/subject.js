// A finished model as the views see it. Its `source` answers questions: the API, or a report's stored answers.

import { timeColor } from "../charts/colors.js";
import { link } from "../lib/address.js";
import { axisOf } from "./axis.js";
import { curvesOf, trimmed } from "./curves.js";

export class Subject {
  /** `reference` is the name or id in the address, which links keep. */
  constructor(reference, model, allTopics, source) {
    const topics = allTopics.filter((topic) => !topic.hidden);
    this.hidden = allTopics.filter((topic) => topic.hidden);
    Object.assign(this, { reference, model, topics, source });
    this.name = model.name ?? model.id;
    this.live = source.live;
    this.dated = (model.time_range?.first ?? null) !== null;
    this.axis = axisOf(model.time_range, model.timezone);
    this.byId = new Map(topics.map((topic) => [topic.topic_id, topic]));
    for (const topic of topics) topic.peak = topic.peaks[0];
    const when = (topic) => (topic.peak ? this.axis.position(topic.peak.time) : Number.MAX_VALUE);
    this.byPeak = topics.toSorted((a, b) => when(a) - when(b));
    this.byStability = topics
      .filter((topic) => topic.stability !== null)
      .sort((a, b) => b.stability - a.stability);
    const peaked = this.byPeak.filter((topic) => topic.peak && !topic.background);
    for (const topic of topics) topic.color = timeColor(null);
    peaked.forEach((topic, rank) => (topic.color = timeColor(rank / Math.max(1, peaked.length - 1))));
  }

  link(segments = [], query = {}) {
    return link(["models", this.reference, ...segments], query);
  }

  topicLink(topicId, query) {
    return this.link(["topics", topicId], query);
  }

  eventLink(eventId) {
    return this.link(["events", eventId]);
  }

  /** The listed topics that have these ids. */
  topicsOf(ids) {
    return ids.map((id) => this.byId.get(id)).filter(Boolean);
  }

  peakName(topic, peak = topic.peak) {
    return this.axis.peak(peak.time, topic.peak_interval);
  }

  ask(question, query) {
    return this.source.ask([question].flat(), query);
  }

  async curves(query) {
    const answer = await this.ask("curves", query);
    // One speaker's few years would be a sliver of the corpus's axis.
    const fitted = query.where && !query.from && !query.to;
    return curvesOf(fitted ? trimmed(answer.items) : answer.items, this.axis);
  }
}
