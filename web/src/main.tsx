import { QueryClientProvider } from '@tanstack/react-query';
import { StrictMode } from 'react';
import { createRoot } from 'react-dom/client';
import { dropRepeatedClick, queryClient } from './api/queries.ts';
import { takeTokenFromAddress } from './api/token.ts';
import { App } from './app.tsx';
import './styles/theme.css';
import './styles/shell.css';
import './styles/controls.css';
import './styles/content.css';
import './styles/widgets.css';
import './styles/card.css';

takeTokenFromAddress();
window.addEventListener('hashchange', takeTokenFromAddress);
window.addEventListener('click', dropRepeatedClick, { capture: true });

const root = document.getElementById('root');
if (root) {
  createRoot(root).render(
    <StrictMode>
      <QueryClientProvider client={queryClient}>
        <App />
      </QueryClientProvider>
    </StrictMode>,
  );
}
