import { render } from "preact";
import { Chat } from "./Chat.tsx";
import { connect } from "./store.ts";

connect();
render(<Chat />, document.body);
