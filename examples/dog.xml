<mujoco model="dog">
  <!-- A 10 kg dog with torque motors and no keyframe, as a user might bring it. -->
  <default>
    <joint axis="0 1 0" damping="0.2" armature="0.01"/>
    <geom type="capsule" size="0.022" rgba="0.25 0.3 0.35 1"/>
    <motor gear="18" ctrlrange="-1 1"/>
  </default>
  <worldbody>
    <body name="trunk" pos="0 0 0.3">
      <freejoint/>
      <geom type="box" size="0.21 0.07 0.045" mass="5.2" rgba="0.9 0.7 0.2 1"/>
      <geom type="box" size="0.05 0.04 0.03" pos="0.26 0 0.05" mass="0.4"/>
      <body name="front_left_hip" pos="0.19 0.11 0">
        <joint name="front_left_abduct" axis="1 0 0" range="-35 35"/>
        <geom type="sphere" size="0.035" mass="0.4"/>
        <body name="front_left_thigh">
          <joint name="front_left_swing" range="-70 70"/>
          <geom fromto="0 0 0 -0.1 0 -0.13" mass="0.5"/>
          <body name="front_left_shin" pos="-0.1 0 -0.13">
            <joint name="front_left_knee" range="-60 60"/>
            <geom fromto="0 0 0 0.1 0 -0.13" size="0.015" mass="0.2"/>
          </body>
        </body>
      </body>
      <body name="front_right_hip" pos="0.19 -0.11 0">
        <joint name="front_right_abduct" axis="1 0 0" range="-35 35"/>
        <geom type="sphere" size="0.035" mass="0.4"/>
        <body name="front_right_thigh">
          <joint name="front_right_swing" range="-70 70"/>
          <geom fromto="0 0 0 -0.1 0 -0.13" mass="0.5"/>
          <body name="front_right_shin" pos="-0.1 0 -0.13">
            <joint name="front_right_knee" range="-60 60"/>
            <geom fromto="0 0 0 0.1 0 -0.13" size="0.015" mass="0.2"/>
          </body>
        </body>
      </body>
      <body name="rear_left_hip" pos="-0.19 0.11 0">
        <joint name="rear_left_abduct" axis="1 0 0" range="-35 35"/>
        <geom type="sphere" size="0.035" mass="0.4"/>
        <body name="rear_left_thigh">
          <joint name="rear_left_swing" range="-70 70"/>
          <geom fromto="0 0 0 -0.1 0 -0.13" mass="0.5"/>
          <body name="rear_left_shin" pos="-0.1 0 -0.13">
            <joint name="rear_left_knee" range="-60 60"/>
            <geom fromto="0 0 0 0.1 0 -0.13" size="0.015" mass="0.2"/>
          </body>
        </body>
      </body>
      <body name="rear_right_hip" pos="-0.19 -0.11 0">
        <joint name="rear_right_abduct" axis="1 0 0" range="-35 35"/>
        <geom type="sphere" size="0.035" mass="0.4"/>
        <body name="rear_right_thigh">
          <joint name="rear_right_swing" range="-70 70"/>
          <geom fromto="0 0 0 -0.1 0 -0.13" mass="0.5"/>
          <body name="rear_right_shin" pos="-0.1 0 -0.13">
            <joint name="rear_right_knee" range="-60 60"/>
            <geom fromto="0 0 0 0.1 0 -0.13" size="0.015" mass="0.2"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <motor joint="front_left_abduct"/>
    <motor joint="front_right_abduct"/>
    <motor joint="rear_left_abduct"/>
    <motor joint="rear_right_abduct"/>
    <motor joint="front_left_swing"/>
    <motor joint="front_right_swing"/>
    <motor joint="rear_left_swing"/>
    <motor joint="rear_right_swing"/>
    <motor joint="front_left_knee"/>
    <motor joint="front_right_knee"/>
    <motor joint="rear_left_knee"/>
    <motor joint="rear_right_knee"/>
  </actuator>
</mujoco>
