import type { ComponentProps, VNode } from "preact";
import { Icon } from "./Icon.tsx";

type NativeProps = Omit<ComponentProps<"button">, "class" | "icon" | "label"> & { class?: string };

interface ButtonProps extends NativeProps {
  variant?: "primary" | "secondary" | "link";
  icon?: string;
}

export function Button({ variant = "secondary", icon, class: extra = "", children, ...rest }: ButtonProps): VNode {
  return (
    <button type="button" class={`button ${variant} ${extra}`} {...rest}>
      {icon && <Icon name={icon} />}
      {children}
    </button>
  );
}

interface IconButtonProps extends NativeProps {
  icon: string;
  /** The tooltip, and the name for screen readers. */
  label: string;
}

export function IconButton({ icon, label, class: extra = "", ...rest }: IconButtonProps): VNode {
  return (
    <button type="button" class={`icon-button ${extra}`} aria-label={label} title={label} {...rest}>
      <Icon name={icon} />
    </button>
  );
}
