import { formatDuration } from '../../../src/kernel/clock.ts';
import { inWords } from '../format.ts';
import { Icon } from './icon.tsx';
import { Output } from './layout.tsx';

interface Run {
  name: string;
  command: string;
  passed: boolean;
  timed_out: boolean;
  exit_code: number | null;
  duration_ms: number;
  output: string;
}

/** A command that Baton ran, which unfolds to its output. */
export function CommandRun({ run, isOpen }: { run: Run; isOpen: boolean }) {
  return (
    <details className="fold" open={isOpen}>
      <summary data-tone={run.passed ? 'green' : 'red'}>
        <Icon name={run.passed ? 'check' : 'failed'} />
        <strong>{run.name}</strong>
        <code className="truncated">{run.command}</code>
        <span className="muted small pushed">
          {inWords(verdictOf(run))} in {formatDuration(run.duration_ms)}
        </span>
      </summary>
      <Output>{run.output || 'It printed nothing.'}</Output>
    </details>
  );
}

function verdictOf({ passed, timed_out, exit_code }: Run): string {
  if (passed) return 'passed';
  if (timed_out) return 'timed out';
  return exit_code === null ? 'killed' : `exit ${exit_code}`;
}
