import type { Context } from '../../engine/context.ts';
import type { BriefSection, BriefSubject } from '../../engine/feature.ts';
import { BatonError } from '../../kernel/errors.ts';
import { inlineCode } from '../../kernel/markdown.ts';
import { clip } from '../../kernel/text.ts';
import { fromJson } from '../../store/json.ts';
import { findPart } from './lookup.ts';

/** The characters that all of a task's quotations share: about half of a brief. */
const ROOM = 4000;
const MOST_QUOTED = 8;

/** Quotes what the task's `spec_refs` name, and the section that a clarification is about. */
export async function specSections(ctx: Context, { task }: BriefSubject): Promise<BriefSection[]> {
  if (!task) return [];
  const about = fromJson(task.context).spec_section;
  const references = [
    ...new Set([...fromJson(task.spec_refs), ...(typeof about === 'string' ? [about] : [])]),
  ];
  const quoted = references.slice(0, MOST_QUOTED);
  const sections: BriefSection[] = [];
  for (const reference of quoted)
    sections.push(await quote(ctx, reference, Math.floor(ROOM / quoted.length)));
  const others = references.slice(MOST_QUOTED).map(inlineCode).join(', ');
  if (others)
    sections.push({
      topic: 'specs',
      title: 'More specs',
      body: others,
      source: `get_task ${task.id}`,
    });
  return sections;
}

async function quote(ctx: Context, reference: string, room: number): Promise<BriefSection> {
  const source = `get_spec ${JSON.stringify({ path: reference })}`;
  const section = { topic: 'specs' as const, title: `Spec ${reference}`, source };
  try {
    const { spec, part } = await findPart(ctx, { path: reference });
    const content = part.content(room);
    const text = typeof content === 'string' ? content : JSON.stringify(content);
    const sentences = [
      `From ${inlineCode(spec.path)}, version ${spec.version}.`,
      spec.locked && 'It is locked: do not edit it.',
      text.length > room && `For the rest: ${source}.`,
    ];
    return { ...section, body: sentences.filter(Boolean).join(' '), output: clip(text, room) };
  } catch (error) {
    if (!(error instanceof BatonError) || error.kind !== 'missing') throw error;
    return { ...section, body: error.message };
  }
}
