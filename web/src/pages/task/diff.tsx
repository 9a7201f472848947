import { useQuery } from '@tanstack/react-query';
import { reading } from '../../api/queries.ts';
import { DiffViewer } from '../../components/diff/viewer.tsx';
import { EmptyPanel, Loaded, Loading } from '../../components/layout.tsx';
import { type Review, useFreshReview, useReading } from '../reviews/rounds.ts';
import { Submission } from '../reviews/submission.tsx';
import { LOOK_FOR_EDITS } from '../transcript/transcript.tsx';
import type { Task } from './task.tsx';

/** Work that has passed its checks can be judged here. Any other can only be read. */
export function Diff({ task: { task_id, status } }: { task: Task }) {
  const isSubmitted = status === 'in_review' || status === 'complete';
  return isSubmitted ? (
    <Submitted taskId={task_id} />
  ) : (
    <Saved taskId={task_id} isLive={status === 'in_progress'} />
  );
}

function Submitted({ taskId }: { taskId: string }) {
  const { review, error } = useFreshReview(taskId);
  if (review) return <LatestRound review={review} />;
  return error ? <Saved taskId={taskId} /> : <Loading />;
}

function LatestRound({ review }: { review: Review }) {
  return <Submission reading={useReading(review)} />;
}

function Saved({ taskId, isLive }: { taskId: string; isLive?: boolean }) {
  const request = { task_id: taskId };
  const refetchInterval = isLive ? LOOK_FOR_EDITS : false;
  return (
    <Loaded query={useQuery({ ...reading('get_diff', request), refetchInterval })}>
      {({ files }) =>
        files.length === 0 ? (
          <EmptyPanel icon="file" title={isLive ? 'No changes yet' : 'No saved changes'}>
            {isLive
              ? "An agent's edits show here as it makes them, if it works on this server's machine."
              : 'Baton saves what a worker changed when its run ends, however it ends.'}
          </EmptyPanel>
        ) : (
          <DiffViewer request={request} files={files} />
        )
      }
    </Loaded>
  );
}
