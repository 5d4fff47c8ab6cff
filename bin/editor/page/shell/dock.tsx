// The panels below the canvas.
import { ChevronDown, ChevronsDownUp, ChevronsUpDown, ChevronUp, CircleAlert, Code } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { IconButton } from '../controls/buttons.js';
import type { EditorFeature, EditorTab } from '../feature.js';
import { shownPanel, TEXT_PANEL } from '../state/layout.js';
import { useStore } from '../state/store.js';
import { Boundary } from './boundary.js';
import { ProblemCount, ProblemsPanel } from './problems-panel.js';
import { Tabs } from './tabs.js';
import { TextPane } from './text-pane.js';

const OWN_PANELS: readonly EditorTab[] = [
  { id: TEXT_PANEL, title: 'Text', icon: Code, Content: TextPane },
  { id: 'problems', title: 'Problems', icon: CircleAlert, Content: ProblemsPanel, Mark: ProblemCount },
];
/** In hundredths of the window's height. */
const [LEAST, USUAL, MOST] = [14, 29, 80];

export function Dock({ features }: { features: readonly EditorFeature[] }): ReactNode {
  const panels = [...OWN_PANELS, ...features.flatMap((feature) => feature.panels ?? [])];
  const shown = useStore(shownPanel);
  const panel = panels.find(({ id }) => id === shown);
  const [height, setHeight] = useState(USUAL);
  const resize = (to: number): void => setHeight(Math.max(LEAST, Math.min(MOST, to)));
  const isLarge = height > (USUAL + MOST) / 2;
  return (
    <section id="dock" aria-label="Panels" style={panel && { height: `${height}vh` }}>
      {panel && (
        <div
          className="splitter"
          role="separator"
          aria-label="Height of the panel"
          aria-valuenow={Math.round(height)}
          tabIndex={0}
          onPointerDown={({ currentTarget, pointerId }) => currentTarget.setPointerCapture(pointerId)}
          onPointerMove={({ currentTarget, pointerId, clientY }) =>
            currentTarget.hasPointerCapture(pointerId) && resize(100 - (100 * clientY) / innerHeight)
          }
          onKeyDown={({ key }) => resize(height + ({ ArrowUp: 5, ArrowDown: -5 }[key] ?? 0))}
        />
      )}
      <header>
        <Tabs label="Panels" tabs={panels} shown={shown} onShow={shownPanel.set} />
        {panel && (
          <IconButton
            icon={isLarge ? ChevronsDownUp : ChevronsUpDown}
            label={isLarge ? 'Shrink the panel' : 'Enlarge the panel'}
            onClick={() => resize(isLarge ? USUAL : MOST)}
          />
        )}
        <IconButton
          icon={panel ? ChevronDown : ChevronUp}
          label={panel ? 'Hide the panel' : 'Show the panel'}
          onClick={() => shownPanel.set(panel ? undefined : TEXT_PANEL)}
        />
      </header>
      {panel && (
        <div className="panel" role="tabpanel" aria-label={panel.title}>
          <Boundary key={panel.id}>
            <panel.Content />
          </Boundary>
        </div>
      )}
    </section>
  );
}
