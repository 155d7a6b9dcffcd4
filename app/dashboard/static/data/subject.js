// A finished model as the views see it. Its `source` answers questions: the API, or a report's stored answers.

import { timeColor } from "../charts/colors.js";
import { link } from "../lib/address.js";
import { axisOf } from "./axis.js";
import { curvesOf } from "./curves.js";

export class Subject {
  /** `reference` is the name or id in the address, which links keep. */
  constructor(reference, model, topics, source) {
    Object.assign(this, { reference, model, topics, source });
    this.name = model.name ?? model.id;
    this.live = source.live;
    this.dated = (model.time_range?.first ?? null) !== null;
    this.axis = axisOf(model.time_range, model.timezone);
    this.byId = new Map(topics.map((topic) => [topic.topic_id, topic]));
    for (const topic of topics) topic.peak = topic.peaks[0];
    const when = (topic) => (topic.peak ? this.axis.position(topic.peak.time) : Number.MAX_VALUE);
    this.byPeak = topics.toSorted((a, b) => when(a) - when(b));
    const peaked = this.byPeak.filter((topic) => topic.peak).length;
    this.byPeak.forEach((topic, rank) => {
      topic.color = timeColor(topic.peak ? rank / Math.max(1, peaked - 1) : null);
    });
  }

  link(segments = [], query = {}) {
    return link(["models", this.reference, ...segments], query);
  }

  topicLink(topicId, query) {
    return this.link(["topics", topicId], query);
  }

  ask(question, query) {
    return this.source.ask([question].flat(), query);
  }

  async curves(query) {
    const answer = await this.ask("curves", query);
    return { ...curvesOf(answer.items, this.axis), interval: answer.interval };
  }
}
