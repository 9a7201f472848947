import { Client } from './client.ts';
import { memoryText, NOTE_MARK } from './ledger.ts';
import { removeWork, writeWork } from './work.ts';

/** Works the queue through `baton mcp`, and reviews the work of the others. */
export class Agent extends Client {
  /** Claims whose end it never heard of. It comes back to some, long after their lease. */
  #looseEnds = [];

  protected server() {
    return [this.options.command, 'mcp'];
  }

  protected async move() {
    const roll = this.random.below(10);
    if (roll === 0) return this.#remember();
    if (roll === 1 && this.#looseEnds[0]?.at < performance.now() - 4000) {
      removeWork(this.options.worktree);
      return this.#complete(this.#looseEnds.shift().claim);
    }
    return roll < 5 ? this.#review() : this.#work();
  }

  async #add() {
    const earlier = this.options.ledger.lastTaskAdded();
    await this.call('enqueue_task', {
      task_id: this.unique(),
      description: 'Work',
      kind: this.random.chance(0.3) ? 'feature' : 'chore',
      dependencies: earlier && this.random.chance(0.3) ? [earlier] : [],
    });
  }

  async #work() {
    const { name, worktree } = this.options;
    removeWork(worktree);
    const { reply } = await this.call('dequeue_task', { worker_id: name });
    if (!reply?.task_id) return this.#add();
    const claim = { task_id: reply.task_id, claim_id: reply.claim_id };
    this.#looseEnds.push({ claim, at: performance.now() });

    const message = `${NOTE_MARK} ${this.unique()} ${'x'.repeat(this.random.below(8000))}`;
    await this.call('log_progress', { task_id: claim.task_id, message });
    const completion = await this.#complete(claim);
    if (completion.reply) this.#looseEnds.pop();
    else await this.call('update_task_status', { ...claim, status: 'queued' });
    if (this.random.chance(0.2)) {
      await this.call('memory_agent', {
        action: 'complete',
        agent_type: name,
        session_id: reply.session_id,
        summary: 'Worked.',
      });
    }
  }

  async #complete(claim) {
    const { random } = this;
    const flaws = {
      isTested: random.chance(0.7),
      isStub: random.chance(0.15),
      clashes: random.chance(0.1),
    };
    try {
      writeWork(this.options.worktree, this.unique(), flaws);
    } catch (error) {
      // What did fit on the disk is the work.
      if (error.code !== 'ENOSPC') throw error;
    }
    const first = await this.call('complete_task', claim);
    if (first.refusal?.code !== 'PROOF_FLAGGED') return first;
    return this.call('complete_task', { ...claim, explanation: 'It is meant to be so.' });
  }

  async #review() {
    const worker_id = this.options.name;
    const { reply } = await this.call('dequeue_review', { worker_id });
    if (!reply?.task_id) return this.#work();
    const { task_id, submission_id } = reply;
    const verdict = this.random.chance(0.15) ? 'revise' : 'approve';
    const summary = this.unique();
    await this.call('submit_review', { task_id, submission_id, worker_id, verdict, summary });
  }

  async #remember() {
    const slug = `memory-of-${this.options.name}`;
    const content = memoryText(this.unique(), this.random.below(60_000));
    await this.call('memory_context', { action: 'knowledge_store', slug, title: slug, content });
  }
}
