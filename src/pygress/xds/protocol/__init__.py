"""The xDS protocol without I/O: requests and publications go in, responses come out.

Each module imports only those after it in this list, and changes only its own state. A module acts on those
after it through their methods, and learns what happened from what they return.

    stream         takes one connection's requests, and gives its responses
    client         one proxy: passes each event on to the parts below, in order
    status         how far a client is
    rollout        when a change may enter the client's view: make before break
    holdback       which changes stay out of it, because they need something that was rejected
    dependencies   what a client must be sent again, or will ask for, after a response
    subscriptions  all the watches of one client, and which of them need attention
    watch_index    finds those that a name concerns
    variants       how delta, state-of-the-world and polling watches differ
    watch          one subscription to one type: what it wants, and what it is owed
    ledger, link   responses that await an answer; nonces
    view, store    what one client may see; what its group has been given
"""
