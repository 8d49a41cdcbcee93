import assert from "node:assert/strict";
import { total } from "./src/cart.js";

assert.equal(total([{ price: 250, quantity: 2 }]), 500);
console.log("The total is right.");
