import { gfmFromMarkdown } from 'mdast-util-gfm';
import { gfm } from 'micromark-extension-gfm';
import Markdown, { type Components } from 'react-markdown';
import {
  limitMarkdown,
  linesAndCellsIn,
  MOST_LINES_AND_CELLS,
} from '../../../src/kernel/markdown-limits.ts';
import { Output } from './layout.tsx';

const Heading: Components['h1'] = ({ children }) => <h3>{children}</h3>;

const COMPONENTS: Components = {
  h1: Heading,
  h2: Heading,
  h4: Heading,
  h5: Heading,
  h6: Heading,
  pre: ({ children }) => <Output>{children}</Output>,
  table: ({ children }) => (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must be focusable.
    <div className="table" tabIndex={0}>
      <table>{children}</table>
    </div>
  ),
  input: ({ checked }) => (checked ? '☑' : '☐'),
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

/** Tables and task lists, read by the same extensions as on the server. */
function gitHubMarkdown(this: { data(): object }): void {
  Object.assign(this.data(), {
    micromarkExtensions: [gfm({ singleTilde: false })],
    fromMarkdownExtensions: [gfmFromMarkdown()],
  });
}

/** The parser is slow on very long text, which is shown as it is. */
const LONGEST = 30_000;

/** Markdown that an agent may have written. Any HTML in it is shown as text. */
export function Prose({ children }: { children: string }) {
  const isLong = children.length > LONGEST || linesAndCellsIn(children) > 2 * MOST_LINES_AND_CELLS;
  if (isLong) return <Output wraps>{children}</Output>;
  return (
    <div className="prose">
      <Markdown remarkPlugins={[gitHubMarkdown]} components={COMPONENTS}>
        {limitMarkdown(children)}
      </Markdown>
    </div>
  );
}
