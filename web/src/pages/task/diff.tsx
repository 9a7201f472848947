import { useRead } from '../../api/queries.ts';
import { DiffViewer } from '../../components/diff/viewer.tsx';
import { EmptyPanel, Loaded, Loading } from '../../components/layout.tsx';
import { type Review, useFreshReview, useReading } from '../reviews/rounds.ts';
import { Submission } from '../reviews/submission.tsx';
import type { Task } from './task.tsx';

/** Work that has passed its checks can be judged here. Any other can only be read. */
export function Diff({ task: { task_id, status } }: { task: Task }) {
  const isSubmitted = status === 'in_review' || status === 'complete';
  return isSubmitted ? <Submitted taskId={task_id} /> : <Saved taskId={task_id} />;
}

function Submitted({ taskId }: { taskId: string }) {
  const { review, error } = useFreshReview(taskId);
  if (review) return <LatestRound review={review} />;
  return error ? <Saved taskId={taskId} /> : <Loading />;
}

function LatestRound({ review }: { review: Review }) {
  return <Submission reading={useReading(review)} />;
}

function Saved({ taskId }: { taskId: string }) {
  const request = { task_id: taskId };
  return (
    <Loaded query={useRead('get_diff', request)}>
      {({ files }) =>
        files.length === 0 ? (
          <EmptyPanel icon="file" title="No saved changes">
            Baton saves what a worker changed when its run ends, however it ends.
          </EmptyPanel>
        ) : (
          <DiffViewer request={request} files={files} />
        )
      }
    </Loaded>
  );
}
