export { excerptAround, placeOf } from './comments.ts';
export { assertNotLaunched } from './impartiality.ts';
export { approveWork, reviseWork } from './operations/person.ts';
export { getReview, listReviews, type ReviewDetail } from './operations/read.ts';
export { REVIEWER_PROMPTS } from './prompts.ts';
export { hadLanded, openReviews, verdictsOn } from './records.ts';
export { composeReviewBrief, NEW_TESTS, OLD_TESTS, STANDARD } from './review-brief.ts';
export {
  isTaken,
  placeReviewer,
  releaseReview,
  reportNoReviewer,
  takeReview,
  verdictBy,
  whileReviewing,
} from './reviewers.ts';
export { giveVerdict, type Ruling } from './verdicts.ts';
export type { RoundView, VerdictView, WaitingReview } from './views.ts';
export { REVIEW_CHECKOUT } from './withholding.ts';
