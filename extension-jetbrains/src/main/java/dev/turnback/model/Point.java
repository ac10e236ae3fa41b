package dev.turnback.model;

/**
 * How requests name a place in a session. Either part may be null where the server has a default.
 */
public record Point(String session, String checkpoint) {}
