import { ATTEMPTS_PER_RUN } from '../../core/tasks/api.ts';
import { formatDollars, formatTokens, type Spending, tokensOf } from '../../delivery/costs/api.ts';
import { formatDuration } from '../../kernel/clock.ts';
import { oneLine, plural } from '../../kernel/text.ts';
import { Board, type RunEvent, type Seat } from '../../runner/api.ts';
import { type Cell, lines, progressBar, style, table } from './terminal.ts';

const REDRAW_EVERY = 250;
const SHOWN_DECISIONS = 3;

const TONES = { plain: String, good: style.green, bad: style.red, notice: style.yellow };

/** Lines that are too long are cut off by the terminal, so that each takes exactly one row. */
const WRAP_OFF = '\x1b[?7l';
const WRAP_ON = '\x1b[?7h';

/** Prints a line for each event and, on a terminal, keeps the state of the run below them. */
export class RunView {
  readonly board = new Board((event) => this.print(eventLine(event)));
  readonly #stream: NodeJS.WriteStream;
  readonly #timer: NodeJS.Timeout | undefined;
  #isLive: boolean;
  #isDrawn = false;

  constructor(stream: NodeJS.WriteStream) {
    this.#stream = stream;
    this.#isLive = stream.isTTY === true && process.env.TERM !== 'dumb';
    this.#timer = this.#isLive ? setInterval(() => this.#redraw(''), REDRAW_EVERY) : undefined;
  }

  print(line: string): void {
    this.#redraw(`${line}\n`);
  }

  close(): void {
    clearInterval(this.#timer);
    this.#isLive = false;
    this.#redraw('');
  }

  /**
   * One write, so that the terminal never shows the panel half drawn. The cursor rests above the
   * panel: from below, the way back is unknown once a resized window has wrapped its rows.
   */
  #redraw(above: string): void {
    const erase = this.#isDrawn ? '\r\x1b[J' : '';
    const isShown = this.#isLive && this.board.seats.length > 0;
    // The cursor cannot go back up to rows that have scrolled away.
    const room = (this.#stream.rows || 24) - 1;
    const rows = isShown ? ['', ...panel(this.board).split('\n')].slice(0, room) : [];
    this.#isDrawn = rows.length > 0;
    const below = `${WRAP_OFF}${rows.join('\n')}\n${WRAP_ON}\x1b[${rows.length}A`;
    this.#stream.write(erase + above + (this.#isDrawn ? below : ''));
  }
}

export function eventLine({ tone, task_id, message }: RunEvent, at = new Date()): string {
  const time = style.dim(at.toTimeString().slice(0, 8));
  return [time, task_id && style.bold(task_id), TONES[tone](oneLine(message))]
    .filter(Boolean)
    .join(' ');
}

/** Money where it is known, else tokens. Never a zero that stands for "unknown". */
export function spendingText(spending: Spending): string {
  const tokens = tokensOf(spending);
  if (spending.cost_usd === null) return tokens === null ? '' : `${formatTokens(tokens)} tokens`;
  return `${formatDollars(spending.cost_usd)}${spending.runs_without_cost > 0 ? '+' : ''}`;
}

function panel(board: Board): string {
  const { done, total, landing, toLand, decisions } = board;
  const headline = [
    `${progressBar(done, total)} ${done}/${total}`,
    formatDuration(performance.now() - board.startedAt),
    spendingText(board.spending()),
    board.isPaused && style.yellow('paused'),
    landing && `landing ${landing}${toLand > 0 ? `, then ${toLand} more` : ''}`,
  ];
  const columns = [
    ...['WORKER', 'TASK', { title: '', shrinks: true }, 'ATTEMPT'],
    ...[{ title: 'TIME', align: 'right' } as const, 'COST', { title: 'DOING', shrinks: true }],
  ];
  const waiting = decisions
    .slice(0, SHOWN_DECISIONS)
    .map(({ decision_id, summary }) => `  ${decision_id}  ${oneLine(summary)}`);
  return lines(
    headline.filter(Boolean).join(style.dim(' · ')),
    table(
      columns,
      board.seats.map((seat) => seatRow(board, seat)),
    ),
    waiting.length > 0 &&
      style.yellow(
        `${plural(decisions.length, 'decision waits', 'decisions wait')} for you: baton inbox`,
      ),
    ...waiting,
  );
}

function seatRow(board: Board, { worker, assignment, absence }: Seat): Cell[] {
  if (!assignment) {
    const state = { text: absence ?? 'idle', style: absence ? style.yellow : style.dim };
    return [worker.id, '', '', '', '', '', state];
  }
  const { taskId, title, phase, run, attempt, since, activity, claimId } = assignment;
  return [
    worker.id,
    { text: taskId, style: style.bold },
    title,
    `${attempt}/${ATTEMPTS_PER_RUN}${run > 1 ? `, run ${run}` : ''}`,
    formatDuration(Math.max(1000, performance.now() - since)),
    spendingText(board.spending(claimId)),
    phase === 'working' && activity
      ? { text: activity, style: style.dim }
      : { text: phase, style: style.cyan },
  ];
}
