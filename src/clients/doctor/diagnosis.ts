/** The result of one examination. It names no subject, because several clients may share it. */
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
