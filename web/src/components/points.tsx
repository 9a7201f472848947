/** Texts under a heading; nothing if there are none. */
export function Points({ title, items }: { title: string; items: readonly string[] }) {
  if (items.length === 0) return null;
  return (
    <div className="points">
      <h3 className="muted small">{title}</h3>
      <ul>
        {[...new Set(items)].map((item) => (
          <li key={item} className="verbatim">
            {item}
          </li>
        ))}
      </ul>
    </div>
  );
}
