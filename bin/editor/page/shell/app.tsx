import { CircleAlert, Keyboard, Redo2, Undo2, Workflow, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { Canvas } from '../canvas/canvas.js';
import { Button, IconButton } from '../controls/buttons.js';
import { MenuLayer } from '../controls/menu.js';
import type { EditorFeature } from '../feature.js';
import { canRedo, canUndo, opened, redoEdit, undoEdit } from '../state/document.js';
import { DESIGN_VIEW, shownDialog, shownView } from '../state/layout.js';
import { notice } from '../state/notices.js';
import { useStore } from '../state/store.js';
import { Boundary } from './boundary.js';
import { Dock } from './dock.js';
import { Inspector } from './inspector.js';
import { DragImage, Palette } from './palette.js';
import { SaveBanner, SaveLabel } from './save-state.js';
import { showShortcuts } from './shortcuts.js';
import { Tabs } from './tabs.js';

function Toast(): ReactNode {
  const shown = useStore(notice);
  const close = (): void => notice.set(undefined);
  return (
    <div id="notices" aria-live="polite">
      {shown && (
        // As a popover it lies above a dialog too.
        <div key={shown.message} className="toast" popover="manual" ref={(element) => element?.showPopover()}>
          {shown.isError && <CircleAlert size={15} className="error" aria-hidden />}
          <p>
            {shown.message} <span className="muted">{shown.detail}</span>
          </p>
          {shown.action && (
            <Button onClick={() => (close(), shown.action!.run())}>{shown.action.label}</Button>
          )}
          <IconButton icon={X} label="Dismiss" onClick={close} />
        </div>
      )}
    </div>
  );
}

function HistoryButtons(): ReactNode {
  return (
    <div className="row">
      <IconButton icon={Undo2} label="Undo" keys="Ctrl+Z" disabled={!useStore(canUndo)} onClick={undoEdit} />
      <IconButton
        icon={Redo2}
        label="Redo"
        keys="Ctrl+Shift+Z"
        disabled={!useStore(canRedo)}
        onClick={redoEdit}
      />
    </div>
  );
}

function DialogLayer(): ReactNode {
  const dialog = useStore(shownDialog);
  return <Boundary version={dialog}>{dialog}</Boundary>;
}

export function App({ features }: { features: readonly EditorFeature[] }): ReactNode {
  const views = features.flatMap((feature) => feature.views ?? []);
  const shown = useStore(shownView);
  const view = views.find(({ id }) => id === shown);
  const { name, folder } = opened.get();
  return (
    <>
      <header id="top">
        <div className="row">
          <span className="brand">superscalar</span>
          <h1 title={`${folder}/${name}`}>{name}</h1>
          <SaveLabel />
        </div>
        <Tabs
          label="Views"
          tabs={[{ id: DESIGN_VIEW, title: 'Design', icon: Workflow }, ...views]}
          shown={shown}
          onShow={shownView.set}
        />
        <div className="row">
          <HistoryButtons />
          <IconButton icon={Keyboard} label="Keyboard" keys="?" onClick={showShortcuts} />
          {features.map(({ Toolbar }, i) => Toolbar && <Toolbar key={i} />)}
        </div>
      </header>
      <SaveBanner />
      <main id="design" hidden={view !== undefined}>
        <Palette features={features} />
        <div id="middle">
          <Canvas />
          <Dock features={features} />
        </div>
        <Inspector features={features} />
      </main>
      {view && (
        <main className="view" aria-label={view.title}>
          <Boundary key={view.id}>
            <view.Content />
          </Boundary>
        </main>
      )}
      <DialogLayer />
      <MenuLayer />
      <DragImage />
      <Toast />
    </>
  );
}
