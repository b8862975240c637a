"""The little of message_filters that the nodes use, for machines without a ROS distribution.

test_message_filters.py states the behaviour, and runs on whichever of the two is there.
"""


class SimpleFilter:
    def __init__(self):
        self._listeners = []

    def registerCallback(self, listener, *extra):
        self._listeners.append((listener, extra))

    def signalMessage(self, *messages):
        for listener, extra in self._listeners:
            listener(*messages, *extra)


class Subscriber(SimpleFilter):
    def __init__(self, node, kind, topic, qos_profile=10, **options):
        super().__init__()
        self.sub = node.create_subscription(kind, topic, lambda got: self.signalMessage(got), qos_profile, **options)


class TimeSynchronizer(SimpleFilter):
    def __init__(self, inputs, queue_size):
        super().__init__()
        self._limit = queue_size
        self.queues = []
        for source in inputs:
            self.queues.append({})
            source.registerCallback(self._hold, self.queues[-1])

    def _hold(self, message, own):
        key = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
        own[key] = message
        if len(own) > self._limit:
            own.pop(min(own))
        if all(key in queue for queue in self.queues):
            self.signalMessage(*[queue.pop(key) for queue in self.queues])
