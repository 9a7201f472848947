import { EmptyPanel } from './layout.tsx';

export function NoTasks() {
  return (
    <EmptyPanel icon="board" tone="orange" title="No tasks yet">
      Add one with <code>baton add "Title"</code>, or bring a whole plan with{' '}
      <code>baton import</code>. Then <code>baton init</code> connects your coding agents.
    </EmptyPanel>
  );
}
