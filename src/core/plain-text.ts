/**
 * For a notification, a progress message, a picker or the status bar, where the editor would turn `[x](command:…)`
 * into a link and `$(name)` into an icon. A zero-width space breaks both.
 */
export function plain(text: string): string {
  return text.replace(/([\]$])\(/g, "$1\u200b(");
}
