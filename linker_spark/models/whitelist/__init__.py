"""The binary edge model: how a whitelist is matched, stored and learned."""
