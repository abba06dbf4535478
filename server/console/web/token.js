// Keeps the access token, and asks for one.

import { byId, typed } from "./dom.js";

const storageKey = "heddle.token";
const dialog = typed("token-dialog", HTMLDialogElement);
const input = typed("token", HTMLInputElement);

/** @type {Promise<boolean> | undefined} The open question, which every refused request shares. */
let asking;

export const token = () => sessionStorage.getItem(storageKey);

export const forgetToken = () => sessionStorage.removeItem(storageKey);

/**
 * @param {string} why
 * @returns {Promise<boolean>} Whether a token was given.
 */
export function askForToken(why) {
  asking ??= new Promise((resolve) => {
    byId("token-reason").textContent = why;
    byId("token-forget").hidden = !token();
    dialog.returnValue = "";
    dialog.showModal();
    dialog.addEventListener("close", () => {
      if (dialog.returnValue === "use") sessionStorage.setItem(storageKey, input.value.trim());
      if (dialog.returnValue === "forget") forgetToken();
      input.value = "";
      asking = undefined;
      resolve(dialog.returnValue === "use");
    }, { once: true });
  });
  return asking;
}

export function startToken() {
  byId("token-open").addEventListener("click", () =>
    askForToken(token() ? "This tab has a token." : "An operator's token is in operator.token, in the server's data folder."));
}
