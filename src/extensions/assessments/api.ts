export { getAssessmentStatus, listAssessments } from './operations/read.ts';
export { markAssessmentFailed, submitAssessmentResult } from './operations/report.ts';
export { startParallelAssessment } from './operations/start.ts';
export { writeAssessmentDocuments } from './operations/write.ts';
export { BANDS } from './scoring.ts';
export { describeFacts } from './sizing.ts';
export type { AssessorView } from './views.ts';
