import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { SignInAttempt, SignInView } from "../../core/sign-in/messages.ts";
import { send, slice } from "../store.ts";
import { announce } from "../ui/Announcer.tsx";
import { Button } from "../ui/Button.tsx";
import { Spinner } from "../ui/Icon.tsx";
import { Link } from "../ui/Link.tsx";

const ICONS = { agent: "account", terminal: "terminal", key: "key" };
const WAITING = {
  agent: "Waiting for the agent to sign you in…",
  terminal: "Follow the steps in the terminal. The chat goes on when you have finished.",
  key: "Enter the key in the box at the top of the window.",
  restart: "Starting the agent again…",
};

export function SignIn(): ComponentChildren {
  const view = slice("signIn").value;
  return view && <Card view={view} title={`Sign in to ${slice("session").value?.agentName}`} />;
}

function Card({ view, title }: { view: SignInView; title: string }): VNode {
  const card = useRef<HTMLElement>(null);
  useEffect(() => announce(title), [title]);
  return (
    // The button that was pressed goes away, so the card takes over its focus.
    <section
      class="card sign-in"
      aria-label={title}
      tabIndex={-1}
      ref={card}
      onClickCapture={() => card.current?.focus()}
    >
      <h2>{title}</h2>
      {view.attempt ? <Attempt {...view.attempt} /> : <Methods {...view} />}
    </section>
  );
}

function Methods({ reason, methods, problem }: SignInView): VNode {
  return (
    <>
      <p class="muted">{reason}</p>
      {problem && (
        <p class="sign-in-problem" role="alert">
          {problem}
        </p>
      )}
      {methods.length === 0 && (
        <p>This agent offers no way to sign in from here. Sign in with its own program, then try again.</p>
      )}
      {methods.map(({ id, name, description, type }, index) => (
        <div class="sign-in-method" key={id}>
          <Button
            variant={index === 0 ? "primary" : "secondary"}
            icon={ICONS[type]}
            onClick={() => send({ type: "signIn", methodId: id })}
          >
            {name}
          </Button>
          {description && <span class="muted">{description}</span>}
        </div>
      ))}
      <div class="buttons sign-in-other">
        <Button variant="link" onClick={() => send({ type: "signInDone" })}>
          Try again
        </Button>
        <Button variant="link" onClick={() => send({ type: "signInCancel" })}>
          Not now
        </Button>
      </div>
    </>
  );
}

function Attempt({ waitingFor, urls = [], output }: SignInAttempt): VNode {
  return (
    <>
      <p class="sign-in-waiting" role="status">
        <Spinner /> {WAITING[waitingFor]}
      </p>
      {output && <pre class="sign-in-output muted">{output}</pre>}
      {urls.map((url) => (
        <p key={url}>
          <Link to={{ kind: "web", url }}>{url}</Link>
        </p>
      ))}
      <div class="buttons">
        {waitingFor === "terminal" && (
          <Button variant="primary" onClick={() => send({ type: "signInDone" })}>
            I Have Signed In
          </Button>
        )}
        <Button onClick={() => send({ type: "signInCancel" })}>Cancel</Button>
      </div>
    </>
  );
}
