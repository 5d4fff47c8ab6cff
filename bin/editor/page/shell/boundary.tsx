import { Component, type ReactNode } from 'react';
import { Callout } from '../controls/messages.js';

interface BoundaryProps {
  /** When it changes, the children are tried again. */
  readonly version?: unknown;
  readonly children: ReactNode;
}

/** A fault in one part of the page must not take the text with it. */
export class Boundary extends Component<BoundaryProps, { error?: Error }> {
  override state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error): { error: Error } {
    return { error };
  }

  override componentDidUpdate({ version }: BoundaryProps): void {
    if (this.state.error && version !== this.props.version) this.setState({ error: undefined });
  }

  override render(): ReactNode {
    const { error } = this.state;
    return error ? (
      <Callout message="This part of the page cannot be shown." fix={error.message} />
    ) : (
      this.props.children
    );
  }
}
