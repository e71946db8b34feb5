"""The attributes of a symbol that are stored as `__key__`, yet set and read under either name."""

HIDDEN_KEYS = {
    key: f"__{key}__"
    for key in ("ctx_group", "lr_mult", "wd_mult", "force_mirroring", "mirror_stage")
}


def stored_key(key: str) -> str:
    """Return the name under which an attribute is stored."""
    return HIDDEN_KEYS.get(key, key)
