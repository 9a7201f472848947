import { Component, type ReactNode, Suspense, useEffect } from 'react';
import { Link, Route, Switch, useLocation } from 'wouter';
import { useIdInAddress } from './address.ts';
import { queryClient, useRead } from './api/queries.ts';
import { token } from './api/token.ts';
import { Empty, Loading, Page } from './components/layout.tsx';
import { SignIn } from './pages/sign-in.tsx';
import { DETAILS, SECTIONS } from './sections.ts';
import { Shell } from './shell.tsx';

export function App() {
  const secret = token.useValue();
  return secret === null ? <SignIn /> : <SignedIn key={secret} />;
}

function SignedIn() {
  const { data: caller, error } = useRead('get_caller', {});
  const [location] = useLocation();
  // What one token read is not for the next to see.
  useEffect(() => () => queryClient.clear(), []);
  if (error?.status === 401 || (error && !caller)) return <SignIn error={error} />;
  if (!caller) return <Loading />;
  return (
    <Shell caller={caller}>
      <Boundary key={location}>
        <Suspense fallback={<Loading />}>
          <Routes />
        </Suspense>
      </Boundary>
    </Shell>
  );
}

function Routes() {
  const id = useIdInAddress();
  return (
    <Switch>
      {SECTIONS.map(({ path, page: Section }) => (
        <Route key={path} path={path}>
          <Section />
        </Route>
      ))}
      {Object.entries(DETAILS).map(([section, Detail]) => (
        <Route key={section} path={`/${section}/:id`}>
          <Detail id={id} />
        </Route>
      ))}
      <Route>
        <Page title="Not found">
          <Empty icon="search" title="There is no such page">
            Go to <Link href="/">what needs you</Link>.
          </Empty>
        </Page>
      </Route>
    </Switch>
  );
}

/** A page that breaks leaves the others usable. After an upgrade, old code is no longer served. */
class Boundary extends Component<{ children: ReactNode }, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  override render() {
    if (!this.state.error) return this.props.children;
    return (
      <Page title="This page failed">
        <Empty icon="bolt" tone="red" title={this.state.error.message}>
          <a href={location.href}>Reload it</a>; Baton may have been upgraded since it was opened.
        </Empty>
      </Page>
    );
  }
}
