import type { FormEvent, KeyboardEvent } from 'react';
import type { Result } from '../../api/client.ts';
import { useChange } from '../../api/queries.ts';
import { Badge } from '../../components/badge.tsx';
import { Problem } from '../../components/layout.tsx';
import { Relative } from '../../components/time.tsx';
import { announce } from '../../components/toasts.tsx';
import { useKept } from '../../drafts.ts';

export type Message = Result<'list_messages'>['messages'][number];

const ROUTES = {
  conversation: 'in its conversation',
  launch: 'in a new launch',
  hook: 'through its hook',
  call: "with a call's reply",
};

export function SentMessage({ message }: { message: Message }) {
  const { sent_by, sent_at, text, delivered_at, delivered_to, delivered_by } = message;
  return (
    <div className="sent-message" data-tone="blue">
      <div className="row small">
        <strong>{sent_by}</strong>
        <Relative time={sent_at} />
        {delivered_at && delivered_by ? (
          <>
            <Badge tone="green" icon="check">
              Delivered
            </Badge>
            <span className="muted">
              to {delivered_to} {ROUTES[delivered_by]}, <Relative time={delivered_at} />
            </span>
          </>
        ) : (
          <Badge tone="amber" icon="waiting">
            Waiting
          </Badge>
        )}
      </div>
      <p>{text}</p>
    </div>
  );
}

/** What was typed stays in the box until the server has it. */
export function MessageBox({ taskId, mayStop }: { taskId: string; mayStop: boolean }) {
  const draft = useKept<string>(`message.${taskId}`);
  const message = draft.value ?? '';
  const setMessage = (text: string) => draft.set(text || undefined);
  const tell = useChange('tell_agent');
  const stop = useChange('stop_agent');
  const send = (event: FormEvent) => {
    event.preventDefault();
    if (message.trim() === '' || tell.isPending) return;
    const onSuccess = () => draft.read() === message && setMessage('');
    tell.mutate({ task_id: taskId, message }, { onSuccess });
  };
  const sendOnEnter = (event: KeyboardEvent) => {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) send(event);
  };
  const stopAgent = () =>
    stop.mutate(
      { task_id: taskId },
      { onSuccess: ({ worker_id }) => announce(`Stopped ${worker_id}.`) },
    );
  return (
    <form className="stack" onSubmit={send}>
      <textarea
        aria-label="Message to the agent"
        placeholder={
          mayStop ? 'Interrupt the agent with a message' : 'Leave a message for its next agent'
        }
        rows={2}
        value={message}
        onChange={(event) => setMessage(event.target.value)}
        onKeyDown={sendOnEnter}
      />
      <Problem error={tell.error ?? stop.error} />
      <div className="row end">
        {mayStop && (
          <button type="button" disabled={stop.isPending} onClick={stopAgent}>
            Stop agent
          </button>
        )}
        <button type="submit" className="primary" disabled={tell.isPending}>
          Send
        </button>
      </div>
    </form>
  );
}
