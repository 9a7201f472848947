import { useRead } from '../api/queries.ts';
import { Badge } from '../components/badge.tsx';
import { Page, PendingPage } from '../components/layout.tsx';
import { Prose } from '../components/prose.tsx';

export function MemoryPage({ id }: { id: string }) {
  const { data: memory, error } = useRead('get_memory', { slug: id });
  if (!memory) return <PendingPage title={id} error={error} />;
  const tags = [...new Set([memory.category ?? [], memory.tags].flat())];
  return (
    <Page
      title={memory.title}
      above={<span className="id">{memory.path}</span>}
      summary={tags.map((tag) => <Badge key={tag}>{tag}</Badge>)}
    >
      <div className="panel">
        <Prose>{memory.content}</Prose>
      </div>
    </Page>
  );
}
