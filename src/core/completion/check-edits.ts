import type { Context } from '../../engine/context.ts';
import type { Judgement } from '../../engine/feature.ts';
import { listSome } from '../../kernel/text.ts';
import { findClaim, recordSubmission } from '../tasks/api.ts';
import type { Offer } from './acceptance.ts';

/** A formatter settles at once, and one that feeds another takes one round more. */
const MOST_ROUNDS = 2;

/**
 * What checks change in tracked files, as a formatter does, joins the work. The checks then run again,
 * so that the commit that is accepted is one that they have passed as it is.
 */
export class CheckEdits {
  /** The work with all edits so far. */
  offer: Offer;
  /** Set if the checks never left the files alone, so that their pass is about no commit. */
  refusal: Judgement | undefined;
  readonly #ctx: Context;
  readonly #offerAgain: (() => Promise<Offer>) | undefined;
  #rounds = 0;

  constructor(
    ctx: Context,
    first: { offer: Offer; offerAgain?: (() => Promise<Offer>) | undefined },
  ) {
    this.#ctx = ctx;
    this.offer = first.offer;
    this.#offerAgain = first.offerAgain;
  }

  /** Returns whether the checks have to run again. */
  async takeIn(files: string[]): Promise<boolean> {
    const changed = listSome(files);
    if (!this.#offerAgain) {
      return this.#refuse(
        files,
        `The checks change ${changed}. Run them yourself, and push what they change.`,
      );
    }
    if ((await findClaim(this.#ctx.store, this.offer.claim.id))?.shared_checkout) {
      // Other agents go on editing, and mixed work does not land.
      this.#ctx.warn(
        `${changed} changed while the checks ran. The result is for the files as they were.`,
      );
      return false;
    }
    const offer = await this.#offerAgain();
    // The files may be the user's own, and no part of the work.
    if (offer.work?.commit === this.offer.work?.commit) return false;
    this.offer = offer;
    const { submission } = offer;
    if (submission) await this.#ctx.write((tx) => recordSubmission(tx, submission));
    this.#rounds += 1;
    if (this.#rounds <= MOST_ROUNDS) return true;
    return this.#refuse(
      files,
      `Every run of the checks changes ${changed}, so no commit is one that they have passed. If ` +
        'that is their output, add it to .gitignore, and untrack it with `git rm --cached`.',
    );
  }

  #refuse(files: string[], message: string): false {
    const problem = { code: 'CHECKS_CHANGE_FILES', message, files: files.slice(0, 50) };
    this.refusal = { refusal: { problem, costsAttempt: true } };
    return false;
  }
}
