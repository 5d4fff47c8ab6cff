import './style.css';
import { createRoot } from 'react-dom/client';
import type { Failure } from '../../../compiler/diagnostics/failure.js';
import { Callout } from './controls/messages.js';
import { FEATURES, LANGUAGES } from './parts.js';
import { App } from './shell/app.js';
import { onPageKey } from './shell/shortcuts.js';
import { startTextPane, textPaneExtensions } from './shell/text-pane.js';
import { openDocument } from './state/document.js';
import { startDrawing } from './state/drawing.js';
import { listFilesAgain } from './state/files.js';
import { startChecking } from './state/problems.js';
import { startSaving } from './state/saving.js';
import { connect, request } from './state/server.js';

const root = createRoot(
  document.body.appendChild(Object.assign(document.createElement('div'), { id: 'page' })),
  {
    onCaughtError: (error) => reportError(error),
  },
);

async function start(): Promise<void> {
  await connect();
  const [file] = await Promise.all([request('document.open', {}), listFilesAgain()]);
  const language = LANGUAGES[file.language];
  document.title = `${file.name} · superscalar`;
  openDocument(file, textPaneExtensions(language.syntax));
  startDrawing(language);
  startTextPane();
  startChecking();
  startSaving();
  addEventListener('keydown', onPageKey);
  addEventListener('focus', () => void listFilesAgain());
  for (const feature of FEATURES) feature.start?.();
  root.render(<App features={FEATURES} />);
}

start().catch(({ message, fix }: Failure) => root.render(<Callout message={message} fix={fix} />));
