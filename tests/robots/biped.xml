<mujoco model="biped">
  <!-- 27 kg, with narrow feet and ankles too soft to hold it up. -->
  <compiler angle="radian"/>
  <default>
    <joint axis="0 1 0" damping="3" armature="0.02"/>
    <geom type="capsule" size="0.04"/>
  </default>
  <worldbody>
    <body name="trunk" pos="0 0 0.735">
      <freejoint/>
      <geom type="box" pos="0 0 0.2" size="0.07 0.13 0.2" mass="16"/>
      <body name="l_thigh" pos="0 0.1 -0.05">
        <joint name="l_hip_yaw" axis="0 0 1" range="-0.7 0.7"/>
        <joint name="l_hip_roll" axis="1 0 0" range="-0.6 0.6"/>
        <joint name="l_hip_pitch" range="-1.6 1"/>
        <geom fromto="0 0 0 0 0 -0.32" mass="3"/>
        <body name="l_shin" pos="0 0 -0.32">
          <joint name="l_knee" range="0 2.4"/>
          <geom fromto="0 0 0 0 0 -0.28" mass="1.8"/>
          <body name="l_foot" pos="0 0 -0.32">
            <joint name="l_ankle_pitch" range="-1 0.7" damping="1"/>
            <joint name="l_ankle_roll" axis="1 0 0" range="-0.4 0.4" damping="0.5"/>
            <geom type="box" pos="0.02 0 -0.03" size="0.09 0.035 0.012" mass="0.6"/>
          </body>
        </body>
      </body>
      <body name="r_thigh" pos="0 -0.1 -0.05">
        <joint name="r_hip_yaw" axis="0 0 1" range="-0.7 0.7"/>
        <joint name="r_hip_roll" axis="1 0 0" range="-0.6 0.6"/>
        <joint name="r_hip_pitch" range="-1.6 1"/>
        <geom fromto="0 0 0 0 0 -0.32" mass="3"/>
        <body name="r_shin" pos="0 0 -0.32">
          <joint name="r_knee" range="0 2.4"/>
          <geom fromto="0 0 0 0 0 -0.28" mass="1.8"/>
          <body name="r_foot" pos="0 0 -0.32">
            <joint name="r_ankle_pitch" range="-1 0.7" damping="1"/>
            <joint name="r_ankle_roll" axis="1 0 0" range="-0.4 0.4" damping="0.5"/>
            <geom type="box" pos="0.02 0 -0.03" size="0.09 0.035 0.012" mass="0.6"/>
          </body>
        </body>
      </body>
    </body>
  </worldbody>
  <actuator>
    <position joint="l_hip_yaw" kp="100"/>
    <position joint="l_hip_roll" kp="100"/>
    <position joint="l_hip_pitch" kp="100"/>
    <position joint="l_knee" kp="100"/>
    <position joint="l_ankle_pitch" kp="30"/>
    <position joint="l_ankle_roll" kp="10"/>
    <position joint="r_hip_yaw" kp="100"/>
    <position joint="r_hip_roll" kp="100"/>
    <position joint="r_hip_pitch" kp="100"/>
    <position joint="r_knee" kp="100"/>
    <position joint="r_ankle_pitch" kp="30"/>
    <position joint="r_ankle_roll" kp="10"/>
  </actuator>
</mujoco>
