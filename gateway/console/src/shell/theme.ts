import { createTheme, type CSSVariablesResolver } from "@mantine/core";

const labelledClose = { "aria-label": "Close" };
// An error stays next to its input, and a hint does not push inputs in a row out of line.
const inputWrapperOrder = ["label", "input", "error", "description"];

export const theme = createTheme({
  fontFamily: "Inter, system-ui, sans-serif",
  primaryColor: "indigo",
  primaryShade: { light: 7, dark: 7 },
  defaultRadius: "md",
  cursorType: "pointer",
  respectReducedMotion: true,
  colors: {
    // prettier-ignore
    dark: ["#e4e6eb", "#c2c6cf", "#a0a6b2", "#787f8c", "#363a44", "#2a2d36", "#21242b", "#181a20", "#131419", "#0e0f13"],
  },
  headings: {
    fontWeight: "600",
    sizes: {
      h1: { fontSize: "1.5rem", lineHeight: "1.4" },
      h2: { fontSize: "1.0625rem", lineHeight: "1.5" },
      h3: { fontSize: "0.9375rem", lineHeight: "1.5" },
    },
  },
  components: {
    Badge: { defaultProps: { variant: "light", radius: "sm", tt: "none", fw: 600, fz: "xs" } },
    Drawer: { defaultProps: { position: "right", size: "lg", closeButtonProps: labelledClose } },
    InputClearButton: { defaultProps: { "aria-label": "Clear" } },
    InputWrapper: { defaultProps: { inputWrapperOrder } },
    Modal: { defaultProps: { padding: "lg", closeButtonProps: labelledClose } },
    Notification: { defaultProps: { withBorder: true, closeButtonProps: labelledClose } },
    Select: { defaultProps: { allowDeselect: false, checkIconPosition: "right" } },
    Tooltip: { defaultProps: { events: { hover: true, focus: true, touch: false } } },
  },
});

/** Mantine's own choices for these fall short of a 4.5:1 contrast. */
export const themeVariables: CSSVariablesResolver = () => {
  const both = {
    "--mantine-color-red-filled": "#c92a2a",
    "--mantine-color-red-filled-hover": "#b02525",
    "--mantine-color-teal-filled": "#087f5b",
    "--mantine-color-teal-filled-hover": "#066b4c",
  };
  return {
    variables: {},
    light: {
      ...both,
      "--mantine-color-text": "#1b1e25",
      "--mantine-color-dimmed": "#5d6573",
      "--mantine-color-anchor": "#3b5bdb",
      "--mantine-color-error": "#c92a2a",
      "--mantine-color-red-text": "#c92a2a",
      "--mantine-color-red-light-color": "#b02020",
      "--mantine-color-teal-text": "#087350",
      "--mantine-color-teal-light-color": "#066649",
      "--mantine-color-yellow-text": "#855400",
      "--mantine-color-yellow-light-color": "#7a4d00",
      "--surface-muted": "#f8f9fb",
      "--surface-marked": "#f3f5ff",
    },
    dark: {
      ...both,
      "--mantine-color-anchor": "#91a7ff",
      "--mantine-color-gray-light": "#2a2d36",
      "--mantine-color-error": "#ff8787",
      "--surface-muted": "#1d2027",
      "--surface-marked": "#1f2437",
    },
  };
};
