import { cp, readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, type Frame, type FrameLocator, type Locator, type Page } from "@playwright/test";
import { settingsFile, writeSettings } from "../../../scripts/editor/profile.mjs";
import { root } from "../../../scripts/paths.mjs";

const THEMES = {
  dark: { name: "Default Dark Modern", className: "vs-dark" },
  light: { name: "Default Light Modern", className: "vs" },
  "high-contrast": { name: "Default High Contrast", className: "hc-black" },
  "high-contrast-light": { name: "Default High Contrast Light", className: "hc-light" },
};

const WEBVIEW = 'iframe.webview[src*="extensionId=acp-host"]:visible';

/** A running editor, as a person sees it. */
export class Editor {
  readonly page: Page;
  readonly workspace: string;
  /** Of code-server, or of the desktop's main process. */
  readonly pid: number;
  readonly close: () => Promise<void>;
  readonly settingsFile: string;
  readonly globalStorage: string;
  readonly #profile: string;

  /** The first chat that is in view. */
  readonly chat: FrameLocator;
  readonly composer: Locator;
  readonly transcript: Locator;
  readonly modal: Locator;
  readonly statusBar: Locator;
  readonly notifications: Locator;
  readonly picker: Locator;
  readonly activeTab: Locator;

  constructor(driven: { page: Page; pid: number; profile: string; close: () => Promise<void> }, workspace: string) {
    const { page, profile } = driven;
    page.setDefaultTimeout(30_000);
    this.page = page;
    this.workspace = workspace;
    this.pid = driven.pid;
    this.close = driven.close;
    this.#profile = profile;
    this.settingsFile = settingsFile(profile);
    this.globalStorage = join(profile, "data", "User", "globalStorage", "acp-host.acp-host");
    this.chat = this.chatAt(0);
    this.composer = this.chat.getByLabel("Message", { exact: true });
    this.transcript = this.chat.getByRole("log");
    this.modal = page.locator(".monaco-dialog-box");
    this.statusBar = page.locator(".part.statusbar");
    this.notifications = page.locator(".notifications-toasts .notification-list-item");
    this.picker = page.locator(".quick-input-widget");
    this.activeTab = page.locator(".editor-group-container.active .tab.active");
  }

  /** One of the chats that are in view, in the order in which they were opened. */
  chatAt(index: number): FrameLocator {
    return this.page.locator(WEBVIEW).nth(index).contentFrame().locator("#active-frame").contentFrame();
  }

  /** The chat as a frame, for `evaluate`. Unlike `chat`, it does not outlive its page. */
  async chatFrame(index = 0): Promise<Frame> {
    const body = await this.chatAt(index).locator("body").elementHandle();
    return (await body.ownerFrame()) as Frame;
  }

  /** Runs a command by its whole name in the palette, such as "ACP Host: Open Chat". */
  async command(name: string): Promise<void> {
    await this.#quickOpen(`>${name}`, name);
  }

  /** Opens a file of the workspace by its relative path. */
  async openFile(path: string): Promise<void> {
    const name = path.split("/").at(-1) as string;
    await this.#quickOpen(path, name);
    await expect(this.activeTab).toContainText(name);
  }

  async #quickOpen(query: string, label: string): Promise<void> {
    const row = this.picker.locator(".label-name").getByText(label, { exact: true }).first();
    const input = this.picker.locator(".quick-input-box input");
    // A view that opens meanwhile takes the focus and closes the palette, and a starting editor lists only some commands.
    await expect(async () => {
      await this.page.keyboard.press("F1");
      await input.fill(query, { timeout: 3000 });
      await row.click({ timeout: 5000 });
    }).toPass({ timeout: 60_000 });
  }

  /** Chooses the first row of the open picker that holds this text. */
  async pick(text: string | RegExp): Promise<void> {
    await this.picker.locator(".monaco-list-row").filter({ hasText: text }).first().click();
  }

  /** Presses a button of the open modal dialog. */
  async answer(button: string | RegExp): Promise<void> {
    await this.modal.getByRole("button", { name: button, exact: true }).click();
  }

  async openChat(): Promise<void> {
    await this.command("ACP Host: Open Chat");
    await expect(this.composer).toBeEditable();
  }

  async send(prompt: string): Promise<void> {
    await this.composer.fill(prompt);
    await this.composer.press("Enter");
  }

  /** Reads a file of the workspace from the disk. */
  read(path: string): Promise<string> {
    return readFile(join(this.workspace, path), "utf8");
  }

  /** Changes user settings. The editor notices a moment later, so wait for the effect. */
  configure(settings: Record<string, unknown>): Promise<void> {
    return writeSettings(this.#profile, settings);
  }

  async theme(theme: keyof typeof THEMES): Promise<void> {
    await this.configure({ "workbench.colorTheme": THEMES[theme].name });
    await expect(this.page.locator(".monaco-workbench")).toContainClass(THEMES[theme].className);
    if ((await this.page.locator(WEBVIEW).count()) === 0) return;
    await expect(this.chat.locator("body")).toHaveAttribute("data-vscode-theme-kind", `vscode-${theme}`);
  }

  async reload(): Promise<void> {
    const loaded = this.page.waitForEvent("load", { timeout: 120_000 });
    await this.command("Developer: Reload Window");
    await loaded;
    await this.statusBar.waitFor({ timeout: 120_000 });
  }

  /** Saves `NAME.png` in the folder that ACP_HOST_SHOTS names, or else in `test-results`. */
  async screenshot(name: string): Promise<void> {
    await this.page.screenshot({ path: join(process.env.ACP_HOST_SHOTS ?? join(root, "test-results"), `${name}.png`) });
  }

  /** Keeps the editor's logs and a picture of its window, as far as they can still be had. */
  async saveEvidence(folder: string): Promise<void> {
    await Promise.allSettled([
      this.page.screenshot({ path: join(folder, "window.png") }),
      cp(join(this.#profile, "data", "logs"), join(folder, "logs"), { recursive: true }),
    ]);
  }
}
