import { defineFeature } from '../../engine/feature.ts';
import { handoffBriefSections } from './brief-sections.ts';
import { applyAnswerOnStoppedWork } from './escalations.ts';
import { checkHandoff, getHandoff, listHandoffs, submitHandoff } from './operations.ts';

export const handoffs = defineFeature({
  operations: [submitHandoff, checkHandoff, listHandoffs, getHandoff],
  reactions: { 'decision.resolved': applyAnswerOnStoppedWork },
  briefSections: handoffBriefSections,
});
