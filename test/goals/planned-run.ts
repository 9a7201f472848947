import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { scriptedRun } from '../runner/scripted-run.ts';

/** Does whatever its task says on a line that starts with `$ `. */
const BUILDER = `eval "$(sed -n 's/^\\$ //p' "$BATON_BRIEF_FILE")"`;

/** Each launch of a planner keeps what it was given, and runs the next script. */
const PLANNER = `
number=$(($(ls "$NOTES" | grep -c '^planner\\..*\\.md$') + 1))
cp "$BATON_BRIEF_FILE" "$NOTES/planner.$number.md"
[ ! -e "$BATON_PLAN_FILE" ] || cp "$BATON_PLAN_FILE" "$NOTES/planner.$number.yaml"
. "$NOTES/planner.$number.sh"
`;

/** A script that hands in this plan, or this text. */
export function writes(plan: object | string): string {
  const text = typeof plan === 'string' ? plan : stringify(plan, { lineWidth: 0 });
  return `cat > "$BATON_PLAN_FILE" <<'END'\n${text}\nEND`;
}

/** A task of a plan file that adds the file `ID.txt`. */
export function adding(id: string, fields = {}) {
  return { id, title: `Add ${id}`, description: `$ echo ${id} > ${id}.txt`, ...fields };
}

/** A project whose agent plans with each of `plans` in turn, and builds what its tasks say. */
export async function plannedRun({ plans, reviewer = 'exit 1', builder = BUILDER, ...options }) {
  const other = `case "$BATON_ROLE" in
planner) ${PLANNER};;
reviewer) ${reviewer};;
*) ${builder};;
esac`;
  const project = await scriptedRun({ other, ...options });
  for (const [index, script] of plans.entries()) {
    writeFileSync(join(project.notes, `planner.${index + 1}.sh`), script);
  }
  return {
    ...project,
    /** The one question in the inbox. */
    async question() {
      const { decisions } = await project.call('list_decisions', {});
      if (decisions.length !== 1) throw new Error(`The inbox has ${JSON.stringify(decisions)}`);
      return decisions[0];
    },
    async titles(filter = {}) {
      return (await project.call('list_tasks', filter)).tasks.map(({ title }) => title);
    },
  };
}
