import { type FormEvent, type ReactNode, useEffect, useId, useRef, useState } from 'react';
import { useParameter } from '../address.ts';
import { useRead } from '../api/queries.ts';
import type { Kept } from '../drafts.ts';
import { Icon } from './icon.tsx';
import { Problem } from './layout.tsx';
import { LONGEST_LIST } from './more.tsx';

/** The text of a form's fields, by their names. */
export type Typed = Record<string, string>;

interface FormDialogProps {
  title: string;
  submitLabel: string;
  isDangerous?: boolean;
  change: { isPending: boolean; error: Error | null };
  /** Is given every keystroke. The fields take their default values from it. */
  draft?: Pick<Kept<Typed>, 'value' | 'set'>;
  /** `read` gives the trimmed text of a field, by its name. */
  onSubmit(read: (name: string) => string): void;
  onClose(): void;
  children: ReactNode;
}

/** A modal form, open for as long as it is rendered. The browser traps and returns the focus. */
export function FormDialog(props: FormDialogProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const titleId = useId();
  const { draft } = props;
  const [isResumed] = useState(draft?.value !== undefined);
  useEffect(() => dialog.current?.showModal(), []);
  const submit = (event: FormEvent<HTMLFormElement>) => {
    event.preventDefault();
    const typed = typedIn(event.currentTarget);
    props.onSubmit((name) => typed[name]?.trim() ?? '');
  };
  const discard = () => {
    draft?.set(undefined);
    dialog.current?.close();
  };
  return (
    <dialog ref={dialog} aria-labelledby={titleId} onClose={props.onClose}>
      <form
        className="stack"
        onSubmit={submit}
        onChange={(event) => draft?.set(typedIn(event.currentTarget))}
      >
        <h2 id={titleId}>{props.title}</h2>
        {isResumed && (
          <p className="muted small">This is what you typed before, and did not send.</p>
        )}
        {props.children}
        <Problem error={props.change.error} />
        <div className="row end">
          {draft?.value && (
            <button type="button" className="quiet" onClick={discard}>
              Discard
            </button>
          )}
          <button type="button" onClick={() => dialog.current?.close()}>
            Close
          </button>
          <button
            type="submit"
            className={props.isDangerous ? 'danger' : 'primary'}
            disabled={props.change.isPending}
          >
            {props.submitLabel}
          </button>
        </div>
      </form>
    </dialog>
  );
}

function typedIn(form: HTMLFormElement): Typed {
  return Object.fromEntries([...new FormData(form)].map(([name, text]) => [name, String(text)]));
}

export function Field(props: { label: string; hint?: string; children: ReactNode }) {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is among the children.
    <label className="field">
      <span>
        {props.label} {props.hint && <span className="muted">{props.hint}</span>}
      </span>
      {props.children}
    </label>
  );
}

interface ChoicesProps {
  label: string;
  value: string;
  choices: readonly (readonly [value: string, label: string])[];
  onChange(value: string): void;
}

/** A row of buttons of which one is pressed. */
export function Choices({ label, value, choices, onChange }: ChoicesProps) {
  return (
    <fieldset className="choices" aria-label={label}>
      {choices.map(([choice, text]) => (
        <button
          key={choice}
          type="button"
          aria-pressed={choice === value}
          onClick={() => onChange(choice)}
        >
          {text}
        </button>
      ))}
    </fieldset>
  );
}

interface SearchBoxProps {
  label: string;
  value: string;
  takesFocus?: boolean;
  onChange(value: string): void;
}

export function SearchBox(props: SearchBoxProps) {
  // The value is trimmed, and a link or Back may change it. The box keeps spaces while the two agree.
  const [typed, setTyped] = useState(props.value);
  const change = (text: string) => {
    setTyped(text);
    props.onChange(text.trim());
  };
  return (
    <span className="search-box">
      <Icon name="search" />
      <input
        type="search"
        aria-label={props.label}
        placeholder={props.label}
        // biome-ignore lint/a11y/noAutofocus: only where searching is all that a page is for.
        autoFocus={props.takesFocus}
        maxLength={200}
        value={typed.trim() === props.value ? typed : props.value}
        onChange={(event) => change(event.target.value)}
      />
    </span>
  );
}

export function usePlans() {
  return useRead('list_plans', { limit: LONGEST_LIST }).data?.plans ?? [];
}

/** The chosen plan is among them even before the list has arrived, or a form would drop it. */
export function PlanOptions({ including }: { including: string }) {
  const titles = new Map(usePlans().map(({ plan_id, title }) => [plan_id, title]));
  if (including !== '' && !titles.has(including)) titles.set(including, including);
  return [...titles].map(([id, title]) => (
    <option key={id} value={id}>
      {title}
    </option>
  ));
}

/** Sets `?plan=`. With no plans there is nothing to choose, and it is not shown. */
export function PlanFilter() {
  const [plan, setPlan] = useParameter('plan');
  if (usePlans().length === 0 && plan === '') return null;
  return (
    <select aria-label="Plan" value={plan} onChange={(event) => setPlan(event.target.value)}>
      <option value="">All plans</option>
      <PlanOptions including={plan} />
    </select>
  );
}
