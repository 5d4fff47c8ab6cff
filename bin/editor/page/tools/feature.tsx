import { PackagePlus } from 'lucide-react';
import { Button } from '../controls/buttons.js';
import type { EditorFeature } from '../feature.js';
import { showDialog } from '../state/layout.js';
import { listComponentsAgain } from './components.js';
import { NewComponentDialog } from './new-component.js';
import './tools.css';

export const tools: EditorFeature = {
  start() {
    void listComponentsAgain();
    addEventListener('focus', () => void listComponentsAgain());
  },
  PaletteFooter: () => (
    <Button icon={PackagePlus} onClick={() => showDialog(<NewComponentDialog />)}>
      New component…
    </Button>
  ),
};
