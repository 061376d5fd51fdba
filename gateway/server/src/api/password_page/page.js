"use strict";

const element = (id) => document.getElementById(id);

// Taken out of the address bar, where others could read it.
const token = location.hash.slice(1);
history.replaceState(null, "", location.pathname);
addEventListener("hashchange", () => location.reload());

function show(id) {
  for (const view of document.querySelectorAll("form, section")) view.hidden = view.id !== id;
  (element(id).querySelector("input:not([readonly])") ?? element(id)).focus();
}

function report(error) {
  element("problem").textContent = error.message;
  if (error.code === "link_invalid") show("ask");
}

// The path is relative, since the gateway may be served under a prefix.
async function post(endpoint, body) {
  const headers = { "Content-Type": "application/json" };
  const request = { method: "POST", headers, body: JSON.stringify(body) };
  const response = await fetch(`api/auth/${endpoint}`, request).catch(() => {
    throw new Error("The gateway could not be reached. Try again.");
  });
  const answer = await response.json().catch(() => ({}));
  if (response.ok) return answer;
  const message = answer.error ?? `The gateway answered ${response.status}. Try again.`;
  throw Object.assign(new Error(message), { code: answer.code });
}

function onSubmit(id, act) {
  const form = element(id);
  const button = form.querySelector("button");
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    element("problem").textContent = "";
    button.disabled = true;
    await act(form.elements).catch(report);
    button.disabled = false;
  });
}

onSubmit("choose", async ({ password, repeated }) => {
  if (password.value !== repeated.value) throw new Error("The two passwords differ.");
  await post("set-password", { token, password: password.value });
  show("chosen");
});

onSubmit("ask", async ({ email }) => {
  await post("password-reset", { email: email.value });
  show("asked");
});

async function start() {
  if (!token) return show("ask");
  const link = await post("check-link", { token });
  element("choose").elements.email.value = link.email;
  show("choose");
}

start().catch(report);
