import { token } from '../api/token.ts';
import { Field } from '../components/controls.tsx';
import { Problem } from '../components/layout.tsx';
import logo from '../logo.svg';

export function SignIn({ error = null }: { error?: Error | null }) {
  const signIn = (fields: FormData) => {
    // The whole link will do as well as the token at its end.
    token.set(
      String(fields.get('token'))
        .replace(/^.*#token=/, '')
        .replace(/[^\w-]/g, ''),
    );
  };
  return (
    <main className="sign-in">
      <form className="panel stack" action={signIn}>
        <img src={logo} alt="" width={40} height={40} />
        <h1>Sign in to Baton</h1>
        <p className="muted">
          Open the link that <code>baton serve</code> printed, or make a token with{' '}
          <code>baton token create --role admin</code>.
        </p>
        <Problem error={error} />
        <Field label="Token">
          <input name="token" type="password" required autoComplete="off" placeholder="baton_…" />
        </Field>
        <button type="submit" className="primary">
          Sign in
        </button>
      </form>
    </main>
  );
}
