import { createBrowserRouter, type RouteObject } from "react-router";

import { basePath } from "@/api/client";
import { openPages, sections } from "@/pages/routes";

import { Crash, NotFound } from "./deadEnds";
import { Home, RoleGate, SignedIn } from "./gates";
import type { PageRoute } from "./navigation";

function lazyRoute(page: PageRoute): RouteObject {
  return { path: page.path, lazy: async () => ({ Component: (await page.load()).default }) };
}

export function createRouter() {
  const { pathname, search, hash } = window.location;
  // Through a port forward, the gateway also answers without its prefix.
  if (!`${pathname}/`.startsWith(`${basePath}/`)) {
    window.history.replaceState(null, "", basePath + pathname + search + hash);
  }
  const pages = sections.flatMap((section) => section.pages);
  const inShell: RouteObject[] = [
    { index: true, element: <Home /> },
    { path: "admin", element: <Home /> },
    ...pages.map((page) => ({ element: <RoleGate page={page} />, children: [lazyRoute(page)] })),
    { path: "*", element: <NotFound /> },
  ];
  const root: RouteObject = {
    errorElement: <Crash />,
    hydrateFallbackElement: <div />,
    children: [
      ...openPages.map(lazyRoute),
      { element: <SignedIn />, children: [{ errorElement: <Crash />, children: inShell }] },
    ],
  };
  return createBrowserRouter([root], { basename: `${basePath}/` });
}
