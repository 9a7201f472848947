/** A finding without its subject, as one examination may stand for several clients. */
export type Diagnosis =
  | { status: 'ok'; detail: string }
  | { status: 'warning' | 'failed'; detail: string; remedy: string };

export function ok(detail: string): Diagnosis {
  return { status: 'ok', detail };
}

export function warning(detail: string, remedy: string): Diagnosis {
  return { status: 'warning', detail, remedy };
}

export function failed(detail: string, remedy: string): Diagnosis {
  return { status: 'failed', detail, remedy };
}
