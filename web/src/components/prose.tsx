import Markdown, { type Components } from 'react-markdown';
import { Output } from './layout.tsx';

const Heading: Components['h1'] = ({ children }) => <h3>{children}</h3>;

const COMPONENTS: Components = {
  h1: Heading,
  h2: Heading,
  h4: Heading,
  h5: Heading,
  h6: Heading,
  pre: ({ children }) => <Output>{children}</Output>,
  // Loading an image would tell its server who is reading, and when.
  img: ({ alt, src }) => `[image: ${alt || src}]`,
  // An agent wrote the label, so the reader is shown where the link really goes.
  a: ({ href = '', children }) =>
    /^https?:\/\//.test(href) ? (
      <a href={href} target="_blank" rel="noreferrer noopener">
        {children}
        {children !== href && <span className="muted"> ({href})</span>}
      </a>
    ) : (
      children
    ),
};

/** The parser is slow on very long text, which is shown as it is. */
const LONGEST = 30_000;

/** Markdown that an agent may have written. Any HTML in it is shown as text. */
export function Prose({ children }: { children: string }) {
  if (children.length > LONGEST) return <Output wraps>{children}</Output>;
  return (
    <div className="prose">
      <Markdown components={COMPONENTS}>{children}</Markdown>
    </div>
  );
}
