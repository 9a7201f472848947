/** A task's launches, the oldest first, each with all that is kept of its transcript. */
export async function transcriptsOf(call, task_id: string) {
  const { launches } = await call('list_launches', { task_id });
  return Promise.all(
    launches.toReversed().map(async (launch) => {
      const entries = [];
      for (let part = { more: true, position: undefined }; part.more; ) {
        part = await call('get_transcript', {
          launch_id: launch.launch_id,
          position: part.position,
        });
        entries.push(...part.entries);
      }
      return { ...launch, entries };
    }),
  );
}
