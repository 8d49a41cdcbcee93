// Wine 8 lacks the socket option TCP_KEEPALIVE, and a connection that asks for it fails.
require("node:net").Socket.prototype.setKeepAlive = function () {
  return this;
};
